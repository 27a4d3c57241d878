"""What DBOS logs, and what of it the operator sees."""

import logging

from dbos import error as dbos_errors

from proximap_service.jobs import engine


def test_a_job_that_is_deleted_as_it_is_taken_is_no_error(caplog):
    logger = logging.getLogger("dbos")
    logger.addHandler(caplog.handler)
    try:
        for cause in ("Workflow status not found", "The disk is on fire"):
            logger.error(
                f"Error executing workflow {engine.WORKFLOW}: {dbos_errors.DBOSRecoveryError('1', cause)}"
            )
    finally:
        logger.removeHandler(caplog.handler)
    assert {message.rpartition(": ")[2] for message in caplog.messages} == {"The disk is on fire"}
