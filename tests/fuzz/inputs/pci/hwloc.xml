<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" nodeset="0x1"><info name="HostName" value="node01"/>
<object type="NUMANode" os_index="0" nodeset="0x1"/>
<object type="Bridge" bridge_type="0-1" bridge_pci="0000:[10-12]">
<object type="Bridge" bridge_type="1-1" bridge_pci="0000:[11-11]" pci_busid="0000:10:01.0" pci_type="0604 [8086:352a] [0000:0000] 04">
<object type="PCIDev" pci_busid="0000:11:00.0" pci_type="0302 [10de:2330] [10de:16c1] a1" pci_link_speed="63.015385">
<object type="OSDev" name="nvml0" osdev_type="1"><info name="GPUModel" value="NVIDIA H100"/></object>
</object></object>
<object type="PCIDev" pci_busid="0000:10:02.0" pci_type="0207 [15b3:1021] [15b3:0041] 00">
<object type="OSDev" name="mlx5_0" osdev_type="3"/>
</object></object></object>
</topology>
