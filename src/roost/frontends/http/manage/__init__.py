"""The routes that read and change the files in Roost's home."""

from roost.frontends.http.manage import agents, config, instructions

ROUTES = (*agents.ROUTES, *config.ROUTES, *instructions.ROUTES)
