"""The built-in benchmarks, in a folder for each family.

In a family, a module or folder is the benchmark of its name. One whose name starts with _ is shared by the family.
"""
