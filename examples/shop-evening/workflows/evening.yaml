version: "1.0"
workflow:
  name: evening
  trigger: { type: schedule, cron: "0 19 * * *", timezone: Europe/Paris }
  steps:
    - name: export
      type: action
      action: wait_for_file
      params: { path: "data/sales_{{ date }}.csv", stable_for: 2 }
      timeout: "{{ param:patience }}"

    - name: report
      type: job
      job: ../jobs/large-orders
      depends_on: [export]

    - name: mail
      type: action
      action: email
      params:
        connection: mail
        to: "{{ param:manager }}"
        subject: "Large orders of {{ date }}"
        body: "{{ step:report.rows_written }} of the day's {{ step:report.rows_read }} orders are in the workbook."
        attachments: ["{{ step:report.output }}"]
      retry: { max: 3, delay: 30, backoff: exponential }
      depends_on: [report]

    - name: alert
      type: action
      action: email
      params:
        connection: mail
        to: "{{ param:manager }}"
        subject: "No report for {{ date }}"
        body: "{{ run:error }}"
      run_on: failure
      depends_on: [mail]
