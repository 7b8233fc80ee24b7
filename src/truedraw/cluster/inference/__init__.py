"""The posterior over every row's label: learners' chances × a tree × validity."""
