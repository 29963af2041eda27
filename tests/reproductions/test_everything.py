from importlib import import_module

from reproductions import __main__ as everything


def test_running_everything_gives_each_module_its_data_set(tmp_path, monkeypatch):
    given = {}
    for name in everything.MODULES:
        monkeypatch.setattr(
            import_module(f"reproductions.{name}"), "run", lambda options, name=name: given.update({name: options})
        )
    everything.main([f"--redd={tmp_path}", "--seed=3"])
    assert {name for name, options in given.items() if options.data} == {"table4", "figure7"}
    assert {options.seed for options in given.values()} == {3}
    assert given.keys() >= {*(f"table{number}" for number in range(1, 6)), "figure9", "gan_figure2", "gan_figure4"}
    assert [given[name].chosen_budget().name for name in ("table4", "table5")] == ["paper", "demo"]
