package oven

const base = 10
