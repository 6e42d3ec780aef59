"""powerloss"""
