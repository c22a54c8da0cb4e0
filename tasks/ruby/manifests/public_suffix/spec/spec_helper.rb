require "public_suffix"
