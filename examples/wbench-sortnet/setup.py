from setuptools import setup

setup(cffi_modules=["build_simulator.py:builder"])
