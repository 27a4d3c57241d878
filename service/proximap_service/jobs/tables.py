"""The store's tables: ours, and the columns of DBOS's that we query."""

import sqlalchemy as sa

SCHEMA = "proximap"  # On PostgreSQL, where only a database's owner may create tables in `public`.


class Tables:
    def __init__(self, *, has_schemas: bool):
        metadata = sa.MetaData(schema=SCHEMA if has_schemas else None)
        self.workflows = sa.Table(
            "workflow_status",
            metadata,
            sa.Column("workflow_uuid", sa.Text, primary_key=True),
            *(sa.Column(name, sa.Text) for name in ("queue_name", "status", "authenticated_user")),
            *(sa.Column(name, sa.BigInteger) for name in ("created_at", "updated_at", "completed_at")),
            sa.Column("executor_id", sa.Text),
            sa.Column("recovery_attempts", sa.BigInteger),
            sa.Column("priority", sa.Integer),
            sa.Column("attributes", sa.JSON),
            schema="dbos" if has_schemas else None,
        )
        self.outcomes = sa.Table(
            "proximap_outcomes",
            metadata,
            sa.Column("status", sa.Text, primary_key=True),
            sa.Column("jobs", sa.BigInteger, nullable=False),
        )
        # What a job was submitted with. `owner` and `created` repeat its workflow's, for the index.
        self.jobs = sa.Table(
            "proximap_jobs",
            metadata,
            sa.Column(
                "id", sa.ForeignKey(self.workflows.c.workflow_uuid, ondelete="CASCADE"), primary_key=True
            ),
            sa.Column("owner", sa.Text, nullable=False),
            sa.Column("created", sa.BigInteger, nullable=False),
            sa.Column("name", sa.Text),
            sa.Column("objects", sa.BigInteger),
            sa.Column("options", sa.JSON(none_as_null=True)),
            sa.Index("proximap_jobs_by_name", "owner", "name", "created"),
        )
        self.callbacks = sa.Table(
            "proximap_callbacks",
            metadata,
            sa.Column("job", sa.ForeignKey(self.jobs.c.id, ondelete="CASCADE"), primary_key=True),
            sa.Column("url", sa.Text, nullable=False),
            sa.Column("delivery", sa.Text, nullable=False),
            sa.Column("attempts", sa.Integer, nullable=False),
            sa.Column("error", sa.Text),
            sa.Column("due", sa.Double, index=True),  # The next attempt's earliest time; null after the last.
        )
        self.ours = (self.outcomes, self.jobs, self.callbacks)
