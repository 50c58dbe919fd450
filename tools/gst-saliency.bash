# shellcheck shell=bash
# Completion for gst-saliency. The options come from the program's own help.
_gst_saliency() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
  local models='lcksvd/default lcksvd/fast lcksvd/large lcksvd/paper manifold/default manifold/paper'
  if ((COMP_CWORD == 1)); then
    choices=$(gst-saliency --help | awk '/^  / { print $1 }')
  elif [[ $word == -* ]]; then
    choices=$(gst-saliency "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z-]+')
  elif [[ $before == train ]]; then
    choices="$models lcksvd/fine-tune"
  elif [[ $before == --layout ]]; then
    choices='auto crop fit stack'
  elif [[ $before == --codec ]]; then
    choices='h264 h265 av1'
  elif [[ $before == download ]]; then
    choices=large
  elif [[ $before == inspect || $before == --teacher || $before == --model || $before == -m ]]; then
    choices=$models
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _gst_saliency gst-saliency
