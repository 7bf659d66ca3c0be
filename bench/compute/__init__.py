"""Races ten pipelines in Tilewire and in its peers. `bench/run compute --help` lists the filters."""
