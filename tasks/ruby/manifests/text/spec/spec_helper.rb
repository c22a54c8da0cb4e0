require "text"
