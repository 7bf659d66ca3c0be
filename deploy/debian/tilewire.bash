# Completion for bash, and for zsh after bashcompinit. It reads the program's help, so it cannot fall behind.
# shellcheck shell=bash
_tilewire() {
  local word=${COMP_WORDS[COMP_CWORD]} program=${COMP_WORDS[0]} choices
  if ((COMP_CWORD == 1)); then
    choices="--help --version $("$program" --help 2>/dev/null | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')"
  elif [[ $word == -* ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.,\)\?\(--[a-z0-9-]\+\).*/\2/p')
  elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --target ]]; then
    choices="cpu cuda dsp fpga"
  else
    return 0 # The shell offers files.
  fi
  # shellcheck disable=SC2207 # No choice has a space, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _tilewire tilewire
