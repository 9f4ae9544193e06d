# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""QEMU guests with modelled InfiniHost cards. Documentation/testing/lab.md is the manual."""

from .agent import Job, JobFailed, wait_all
from .cluster import Cluster
from .common import LabError
from .config import Config
from .node import Node

__all__ = ["Cluster", "Config", "Job", "JobFailed", "LabError", "Node", "wait_all"]
