#!/bin/sh
echo ${region} $${HOME}
