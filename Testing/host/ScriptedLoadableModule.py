"""The base classes of a scripted module, as far as RadSeg relies on them."""

import unittest


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass


class ScriptedLoadableModuleTest(unittest.TestCase):
    pass
