package pages

func preferHugePages([]byte) {}
