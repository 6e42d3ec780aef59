from ssdgate.extend import IopsLimit, Keys, Period, Suite, key


class Acme(Keys):
    duration: Period = key("5 min", "of each load", shapes_workload=True)
    min_read_iops: IopsLimit = key("none", "4 KiB random reads at depth 32")


SUITE = Suite("acme", keys=Acme, plans=["qualification"])
