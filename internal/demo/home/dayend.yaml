# The demo bank. Its warehouse is the default one: a DuckDB file in state/.
timezone: Asia/Shanghai
