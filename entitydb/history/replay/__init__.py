"""Run a recording's systems again in a scratch world, and compare with what was recorded."""
