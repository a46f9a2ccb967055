set -e
chmod +x deploy.sh
