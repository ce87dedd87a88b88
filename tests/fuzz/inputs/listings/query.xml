<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v13.dtd">
<nvidia_smi_log>
<driver_version>580.82.07</driver_version>
<attached_gpus>1</attached_gpus>
<gpu id="00000000:9B:00.0">
<product_name>NVIDIA GB200</product_name>
<remapped_rows><remapped_row_pending>No</remapped_row_pending><remapped_row_failure>No</remapped_row_failure></remapped_rows>
<fabric><state>Completed</state><status>Success</status><cliqueId>7</cliqueId>
<health><summary>Healthy</summary><bandwidth>Full</bandwidth></health></fabric>
</gpu>
</nvidia_smi_log>
