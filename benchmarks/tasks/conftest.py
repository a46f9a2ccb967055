# The tests inside the tasks fail on purpose.
collect_ignore_glob = ["*"]
