"""One module for each loop. It has:

KEYS    the keys of its parameter sets, besides `types`
TYPES   the names that `types` may list
NEEDS   optionally, the capabilities that it cannot do without
expand  (fields, arch, type) -> Kernel; refuses an illegal set through `fields`
"""
