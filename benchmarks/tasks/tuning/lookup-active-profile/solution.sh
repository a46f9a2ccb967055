set -e
profile=$(grep active_profile settings.toml | cut -d'"' -f2)
grep keep_days "profiles/$profile.toml"
