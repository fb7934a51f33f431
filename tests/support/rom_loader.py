"""A stand-in for an ESP32's ROM loader, after "Serial Protocol" in esptool's manual.

It listens on loopback or on a pty. Once a program has been loaded it starts a process in its
place, and passes the bytes on.
"""

import hashlib
import os
import select
import socket
import struct
import subprocess
import threading
import tty
import zlib
from contextlib import ExitStack, suppress

END, ESCAPE = b"\xc0", b"\xdb"
MEM_BEGIN, MEM_END, MEM_DATA, SYNC, READ_REG = 0x05, 0x06, 0x07, 0x08, 0x0A
CHANGE_BAUD, DEFLATE_BEGIN, DEFLATE_DATA, FLASH_MD5, SECURITY_INFO = 0x0F, 0x10, 0x11, 0x13, 0x14
CHIP_IDS = {"esp32c3": 5}  # the ESP32 is older than the command that tells
FLASH_ID = 0x1640EF  # 4 MiB
REGISTERS = {
    0x40001000: 0x00F01D83,  # the ESP32's mark in its ROM
    0x3FF40014: 347,  # its UART's divider, for a crystal of 40 MHz
    0x3FF42080: FLASH_ID,
    0x60002058: FLASH_ID,
}


class RomLoader:
    """`boot(loader)` gives the command of the loaded program; None makes the chip go silent.

    With `resets_on_open`, the program is lost as soon as a second client comes to talk to it.
    """

    def __init__(self, chip, boot, *, pty=False, resets_on_open=False):
        self.chip, self._boot, self._resets_on_open = chip, boot, resets_on_open
        self.segments, self.entry, self.flash, self.baud = {}, None, {}, 115200
        self._address, self._pending, self._runs_stub = 0, b"", False
        self._program, self._program_clients = None, 0
        self._stack, self._is_done = ExitStack(), threading.Event()
        self._server = self._line = None
        if pty:
            self._line, follower = os.openpty()
            tty.setraw(follower)
            self.port = os.ttyname(follower)
            self._stack.callback(os.close, follower)
        else:
            self._server = self._stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            self.port = f"socket://127.0.0.1:{self._server.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._is_done.set()
        self._thread.join()
        self._stop_program()
        self._hang_up()
        self._stack.close()

    def _serve(self):
        while not self._is_done.is_set():
            watched = [self._server if self._line is None else self._line]
            watched += [self._program.stdout] if self._program else []
            for ready in select.select(watched, [], [], 0.05)[0]:
                if ready is self._server:
                    self._accept()
                elif ready == self._line:
                    self._receive()
                elif self._program:
                    self._send(ready.read(1 << 16))

    def _accept(self):
        client = self._server.accept()[0]
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._line = client.detach()
        self._program_clients += self._program is not None
        if self._resets_on_open and self._program_clients > 1:
            self._stop_program()
        elif self._runs_stub:  # esptool's last act was a reset, which a socket cannot carry
            self._runs_stub = False
            self._start_program()

    def _receive(self):
        data = b""
        with suppress(ConnectionError):
            data = os.read(self._line, 1 << 16)
        if not data:
            self._hang_up()
        elif self._program:
            self._program.stdin.write(data)
        else:
            *packets, self._pending = (self._pending + data).split(END)
            for packet in filter(None, packets):
                self._handle(packet.replace(b"\xdb\xdc", END).replace(b"\xdb\xdd", ESCAPE))

    def _handle(self, packet):
        # A frame of our own link also begins with a zero, and may hold an END.
        if len(packet) < 8 or packet[0] != 0 or packet[2:4] != struct.pack("<H", len(packet) - 8):
            return
        command, body = packet[1], packet[8:]
        words = struct.unpack("<4I", body[:16].ljust(16, b"\0"))
        value, data, error = 0, b"", 0
        if command == SYNC:
            for _ in range(7):
                self._reply(SYNC, 0x20120707)
            value = 0x20120707
        elif command == READ_REG:
            value = REGISTERS.get(words[0], 0)
        elif command == SECURITY_INFO and self.chip in CHIP_IDS:
            data = struct.pack("<12xII", CHIP_IDS[self.chip], 0)
        elif command == SECURITY_INFO:
            error = 5
        elif command == CHANGE_BAUD:
            self.baud = words[0]
        elif command in (MEM_BEGIN, DEFLATE_BEGIN):
            self._address = words[3]
            (self.segments if command == MEM_BEGIN else self.flash)[self._address] = b""
            self._inflater = zlib.decompressobj()
        elif command == MEM_DATA:
            self.segments[self._address] += body[16:]
        elif command == DEFLATE_DATA:
            self.flash[self._address] += self._inflater.decompress(body[16:])
        elif command == FLASH_MD5:
            data = hashlib.md5(self.flash.get(words[0], b"")[: words[1]]).digest()
        self._reply(command, value, data, error)
        if command == MEM_END:
            self.entry = words[1]
            self._jump()

    def _jump(self):
        if any(b"ML-KEM" in data for data in self.segments.values()):
            self._start_program()
        else:  # esptool's own helper, which announces itself and serves the same commands
            self._runs_stub = True
            self._send(END + b"OHAI" + END)

    def _reply(self, command, value, data=b"", error=0):
        data += bytes([error != 0, error]) + (b"" if self._runs_stub else b"\0\0")
        packet = struct.pack("<BBHI", 1, command, len(data), value) + data
        self._send(END + packet.replace(ESCAPE, b"\xdb\xdd").replace(END, b"\xdb\xdc") + END)

    def _send(self, data):
        with suppress(ConnectionError):
            while data and self._line is not None:
                data = data[os.write(self._line, data) :]

    def _start_program(self):
        if command := self._boot(self):
            pipe = subprocess.PIPE
            self._program = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0)

    def _stop_program(self):
        program, self._program = self._program, None
        if program:
            with program:
                program.kill()

    def _hang_up(self):
        line, self._line = self._line, None
        if line is not None:
            os.close(line)
