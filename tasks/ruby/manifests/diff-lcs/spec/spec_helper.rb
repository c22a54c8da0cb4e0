require "diff/lcs"
