"""spacechem"""
