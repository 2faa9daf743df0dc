from alight_tools.cli import main

main()
