from maps import compiler


def test_compiled_code_goes_when_a_module_it_imports_changes(tmp_path):
    package, folder = tmp_path / "planner", tmp_path / "elsewhere"
    package.mkdir()
    folder.mkdir()
    (package / "middle.py").write_text("from planner.callee import step\n")
    (package / "caller.py").write_text("from planner.middle import fly\n")

    def outlasts_a_start_with(callee):
        (index := folder / "caller.plan-1.py311.nbi").touch()
        (package / "callee.py").write_text(callee)
        compiler._digest.cache_clear()
        compiler.discard_stale_code.__wrapped__(package / "caller.py", folder, tmp_path)
        return index.exists()

    starts = ["step = 1", "step = 1", "step = 2", "step = 2"]
    assert list(map(outlasts_a_start_with, starts)) == [False, True, False, True]
