"""Serves H.264 cameras on loopback, and prints its port. Usage: rtsp_server.py PORT [USER PASSWORD]

/dark and /light are 322x240 and /small is 160x120, at 30 frames a second. Their lumas are in LUMAS.
"""

import sys

import gi

LUMAS = {"dark": 50, "light": 200, "small": 120}


def serve(port, *login):
    gi.require_version("Gst", "1.0")
    gi.require_version("GstRtspServer", "1.0")
    from gi.repository import GLib, Gst, GstRtspServer

    Gst.init(None)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    if login:
        token = GstRtspServer.RTSPToken()
        token.set_string("media.factory.role", "viewer")
        auth = GstRtspServer.RTSPAuth()
        auth.add_basic(GstRtspServer.RTSPAuth.make_basic(*login), token)
        server.set_auth(auth)
    for name, luma in LUMAS.items():
        size = "width=160,height=120" if name == "small" else "width=322,height=240"
        factory = GstRtspServer.RTSPMediaFactory()
        factory.set_launch(
            f"videotestsrc is-live=true pattern=solid-color foreground-color={0xFF000000 + luma * 0x010101} "
            f"! video/x-raw,format=I420,{size},framerate=30/1 "
            "! x264enc tune=zerolatency speed-preset=ultrafast key-int-max=10 threads=1 "
            "! rtph264pay name=pay0 pt=96 config-interval=1"
        )
        rights = "viewer, media.factory.access=true, media.factory.construct=true"
        factory.add_role_from_structure(Gst.Structure.new_from_string(rights))
        server.get_mount_points().add_factory("/" + name, factory)
    assert server.attach(None)
    print(server.get_bound_port(), flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    serve(*sys.argv[1:])
