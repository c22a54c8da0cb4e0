require "hashie"
