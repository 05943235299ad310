from merge_system.cli import main

main()
