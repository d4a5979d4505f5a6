import os

from maps.compiler import discard_stale_code


def test_compiled_code_goes_when_a_module_it_imports_is_newer(tmp_path):
    package = tmp_path / "planner"
    (package / "__pycache__").mkdir(parents=True)
    files = {
        "callee.py": ("", 300),
        "middle.py": ("from planner.callee import step\n", 100),
        "caller.py": ("from planner.middle import fly\n", 100),
        "__pycache__/caller.old-1.py311.nbi": ("", 200),
        "__pycache__/caller.new-9.py311.nbi": ("", 400),
    }
    for name, (text, time_s) in files.items():
        (package / name).write_text(text)
        os.utime(package / name, (time_s, time_s))
    discard_stale_code(package / "caller.py", tmp_path)
    assert [each.name for each in package.glob("*/*.nbi")] == ["caller.new-9.py311.nbi"]
