"""reaction_lab"""
