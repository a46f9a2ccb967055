#!/bin/sh
echo "Copying the site"
echo "Done"
