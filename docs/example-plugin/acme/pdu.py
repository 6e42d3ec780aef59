class Outlet:
    """Appends each order to a file. A real switch would send it to the PDU."""

    def __init__(self, serial, settings):
        self._outlet, self._path = settings["outlet"], settings["file"]

    def off(self):
        self._send("off")

    def on(self):
        self._send("on")

    def _send(self, state):
        with open(self._path, "a") as file:
            print(self._outlet, state, file=file)
