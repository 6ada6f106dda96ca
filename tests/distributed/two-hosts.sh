#!/usr/bin/env bash
# two-hosts.sh mpirun ARGUMENT...: spreads the ranks over this network namespace, which must be new, and a second one.
# Only TCP over a virtual cable joins them.
set -euo pipefail

unshare --net --uts sleep 600 >/dev/null 2>&1 &
second=$!
trap 'kill $second' EXIT
while [[ $(readlink /proc/$second/ns/net) == "$(readlink /proc/self/ns/net)" ]]; do sleep 0.01; done

ip link add cable type veth peer name cable netns $second
# shellcheck disable=SC2016
set_up='hostname $0 && ip address add $1/24 dev cable && ip link set cable up && ip link set lo up'
sh -c "$set_up" first 10.0.0.1
nsenter -t $second -n -u sh -c "$set_up" second 10.0.0.2

# This stands in for ssh.
printf '#!/bin/sh\nshift\nexec nsenter -t %d -n -u sh -c "$*"\n' $second >enter
chmod +x enter
"$1" --host 10.0.0.1,10.0.0.2 --map-by node --mca plm_rsh_agent "$PWD/enter" --mca pml ob1 --mca btl self,tcp "${@:2}"
awk '$1 == "cable:" { print "bytes on the cable:", $2 + $10 }' /proc/net/dev
