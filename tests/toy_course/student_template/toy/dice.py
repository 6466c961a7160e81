SIDES = 6


class BadFace(ValueError):
    pass
