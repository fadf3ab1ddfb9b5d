"""The torch engine: any module and any device. The paper's models train all runs of a job as one stack."""
