"""One made-up flight, written in each format: 100 s at 44 V and 25 A, 40 m up, at 10 m/s."""

import struct

import numpy as np

from firmware_bridge.codec import mavlink

TIME_S = np.arange(0.0, 120.5, 0.5)
VOLTS = 44.0
AMPS = np.where((TIME_S >= 10) & (TIME_S <= 110), 25.0, 0.5)
ALTITUDE_M = np.interp(TIME_S, [10, 30, 90, 110], [400, 440, 440, 400])
SPEED_MS = np.where((TIME_S >= 30) & (TIME_S < 90), 10.0, 0.0)
SAMPLES = list(zip(*(each.tolist() for each in (TIME_S, AMPS, ALTITUDE_M, SPEED_MS)), strict=True))


def csv(header="time,voltage,current,altitude,speed", scales=(1, 1, 1, 1, 1), separator=","):
    rows = [np.multiply((t, VOLTS, *rest), scales).tolist() for t, *rest in SAMPLES]
    return "\n".join([header, *(separator.join(map(str, row)) for row in rows)]) + "\n"


def tlog(sysid=1, version=2, packs=1, sensor=True, signed=False):
    mav, log = mavlink.MAVLink(None, sysid, 1), b""
    mav.signing.secret_key, mav.signing.sign_outgoing = bytes(32), signed
    for time_s, amps, altitude_m, speed_ms in SAMPLES:
        centiamps = round(100 * amps / packs) if sensor else -1
        cells_mv = [22000, 22000, *[65535] * 8]
        for message in [
            mav.sys_status_encode(0, 0, 0, 0, 44000, centiamps, 50, 0, 0, 0, 0, 0, 0),
            *(
                mav.battery_status_encode(i, 0, 0, 0, cells_mv, centiamps, 0, 0, 50)
                for i in range(packs)
            ),
            mav.global_position_int_encode(
                0,
                1,
                1,
                round(1000 * altitude_m),
                0,
                round(60 * speed_ms),
                round(80 * speed_ms),
                0,
                0,
            ),
        ]:
            stamp = struct.pack(">Q", round((1.8e9 + time_s) * 1e6))
            log += stamp + message.pack(mav, force_mavlink1=version == 1) + b"\xfd\x09noise"
    return log


def dataflash(old=False):
    def describe(kind, name, layout, columns):
        length = 3 + struct.calcsize(f"<{layout}")
        texts = name.encode(), layout.encode(), columns.encode()
        return b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", kind, length, *texts)

    log = describe(2, "GPS", "QBBff", "TimeUS,I,Status,Alt,Spd")
    if old:
        log += describe(1, "CURR", "Qhh", "TimeUS,Volt,Curr")
    else:
        log += describe(1, "BAT", "QBff", "TimeUS,Inst,Volt,Curr")
    for time_s, amps, altitude_m, speed_ms in SAMPLES:
        us = round(time_s * 1e6)
        log += b"\xa3\x95\x02" + struct.pack("<QBBff", us, 0, 3, altitude_m, speed_ms)
        log += b"\xa3\x95\x02" + struct.pack("<QBBff", us + 9, 1, 3, 0, 0)  # a second receiver
        if old:
            log += b"\xa3\x95\x01" + struct.pack("<Qhh", us, 4400, round(100 * amps))
        else:
            for pack in (0, 1):
                log += b"\xa3\x95\x01" + struct.pack("<QBff", us, pack, VOLTS, amps / 2)
    return log


def ulog():
    def message(kind, body):
        return struct.pack("<Hc", len(body), kind) + body

    topics = {
        b"battery_status": b"float voltage_v;float current_a;",
        b"vehicle_local_position": b"float z;float vx;float vy;float ref_alt;bool z_global;",
    }
    log = b"ULog\x01\x12\x35\x01" + bytes(8)
    for name, layout in topics.items():
        log += message(b"F", name + b":uint64_t timestamp;" + layout)
    for number, name in enumerate(topics):
        log += message(b"A", struct.pack("<BH", 0, number) + name)
    for time_s, amps, altitude_m, speed_ms in SAMPLES:
        us = round(time_s * 1e6)
        log += message(b"D", struct.pack("<HQff", 0, us, VOLTS, amps))
        log += message(
            b"D", struct.pack("<HQffff?", 1, us, 400 - altitude_m, 0, speed_ms, 400, True)
        )
    return log
