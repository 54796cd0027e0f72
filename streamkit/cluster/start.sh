# Runs its arguments as a task's command, once the job's code really lies in the task's folder.
#
# YARN links each shipped file from a cache folder of its own, so a script that resolves its own path finds no siblings.
# Outside a container, this folder may be the user's own, and is left alone.
if [ -n "$CONTAINER_ID" ] && [ "${PWD##*/}" = "$CONTAINER_ID" ]; then
  for name in $(echo "$STREAMKIT_CODE" | tr : ' '); do
    if [ -L "./$name" ]; then
      real=.streamkit-real-$$
      # Hard links copy no data, but they cannot cross disks or owners.
      cp -RLl "./$name" $real 2>/dev/null || { rm -rf $real && cp -RL "./$name" $real; } || exit
      rm "./$name" && mv $real "./$name" || exit
    fi
  done
fi

# Hadoop looks for a program in the task's folder first, and then on PATH.
program=$1
shift
case $program in
  /*) ;;
  *) if [ -f "./$program" ]; then program=./$program; fi ;;
esac
exec "$program" "$@"
