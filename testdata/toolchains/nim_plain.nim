# A stripped Nim program without the signal handler and the checks, whose messages most programs have.
# Needs: nim gcc
# Build: nim c --hints:off --nimcache:cache -d:danger -d:noSignalHandler --gc:orc --passL:-s -o:$out/nim-plain nim_plain.nim
# Build: echo nim-plain compiler nim - | answer tools
echo "hi"
