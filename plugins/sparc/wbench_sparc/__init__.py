"""sparc"""
