teradata:
  shims: [pdm]               # PDM's scripts find dayend's bteq on their PATH
  hosts: {dbc: warehouse}    # a logon that names no host is for dbc
