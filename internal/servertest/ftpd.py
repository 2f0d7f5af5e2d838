"""Serves a folder: ftpd.py HOST:PORT FOLDER USER PASSWORD CERT KEY [COMMAND_TO_LACK...]

An empty CERT means plain FTP.
"""
import sys

from pyftpdlib import authorizers, handlers, servers

address, folder, user, password, cert, key, *lacking = sys.argv[1:]


class Handler(handlers.TLS_FTPHandler if cert else handlers.FTPHandler):
    authorizer = authorizers.DummyAuthorizer()
    auth_failed_timeout = 0.001
    certfile, keyfile = cert, key
    tls_control_required = tls_data_required = True


Handler.authorizer.add_user(user, password, folder, perm="elrdwf")
Handler.proto_cmds = {name: how for name, how in Handler.proto_cmds.items() if name not in lacking}
host, port = address.split(":")
servers.FTPServer((host, int(port)), Handler).serve_forever()
