from kiln.firing import Kiln, stage

__all__ = ["Kiln", "stage"]
