"""What people write tools and plugins with.

It needs only the standard library, because it also runs in a project's own environment.
"""
