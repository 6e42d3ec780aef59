"""endurance"""
