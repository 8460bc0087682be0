"""Speech grammars, in JSGF and W3C SRGS, compiled to graphs of words."""
