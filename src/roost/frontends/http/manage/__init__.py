"""The routes that read and change the files in Roost's home."""

from roost.frontends.http.manage import agent_texts, agents, config, instructions

ROUTES = (*agents.ROUTES, *agent_texts.ROUTES, *config.ROUTES, *instructions.ROUTES)
