"""How much input is read. Each limit is far above real use, and keeps memory and time bounded."""

DAY_MS = 86_400_000

FILES = 4096
HOSTS = 256
LOG_BYTES = 2**40
LOG_LINE_BYTES = 2**16
BANNER_LINES = 100
BLANK_LINES = 2**21  # more than there are rows; a spreadsheet may save a million
ROWS_AT_ONE_TIME = 100_000
STEP_MS = DAY_MS
RUN_DAYS = 30
STALLS = 200_000
JSON_BYTES = 256 * 2**20
TEXT_REPORT_BYTES = 32 * 2**20
REPORT_LINE_BYTES = 16 * 2**20
REPORT_JOBS = 100_000
JSON_VALUES = 10_000_000

# Divided evenly among the logs.
SECONDS = 50_000_000
GAPS = 4_000_000
